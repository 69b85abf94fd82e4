// The script of a report page.

document.documentElement.classList.add("live");
