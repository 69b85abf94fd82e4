// Apart from server-url.ts, because every command needs it and `--help` must load no engine.

/**
 * Hides the login of every URL, even of one that is malformed or was taken for a path. It goes up to the
 * last @ before the next URL, since a password may hold any sign. Our own advice stays as it is.
 */
export function withoutLogins(text: string): string {
  const login =
    /\b((?!file:|exec:)[a-z][a-z+]+:\/+)(?![/ ]|\. |\*{3}@|user:password@host)(?:(?![, ][\w+]+:\/\/).)*@/gi;
  return text.replace(login, "$1***@");
}
