// What hyperfine times for Node's own start-up.

export {};
