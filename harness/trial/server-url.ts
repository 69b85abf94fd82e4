// A user's server, as `--engine` names it: `redis://user:password@host:6379/0?label=mine`.
//
// The login stays in this process's memory, and reaches a trial on its standard input. All else,
// from an engine's id to the recorded command, has the URL with `***` in its place.

import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import type { ServerAddress } from "../../engines/adapters/servers/definition.ts";
import { SERVERS } from "../../engines/adapters/servers/registry.ts";
import { messageOf } from "../../engines/errors.ts";
import { InputError } from "../../workloads/input-error.ts";

/** The login runs to the last @, so that a password may hold any sign. Settings follow a ? or a colon. */
const SERVER_URL =
  /^(?<scheme>[\w+.-]+):\/\/(?:(?<login>.*)@)?(?<place>.*?)(?:(?:\?|:(?=[a-z][\w.-]*=))(?<settings>.*))?$/is;
const HIDDEN = "***";

const addresses = new Map<string, ServerAddress>();

export interface ServerUrl {
  /** The system's name. */
  design: string;
  /** Without its login and settings. `addressOf` knows it from now on. */
  url: string;
  /** All that was given, but for the login. */
  text: string;
  /** Each as `option=value`. */
  settings: string[];
}

/** Null if the text is no URL. */
export function parseServerUrl(given: string): ServerUrl | null {
  const parts = SERVER_URL.exec(given)?.groups;
  if (parts === undefined || parts.scheme === "file") return null;
  const { login = "", place = "" } = parts;
  const scheme = parts.scheme!.toLowerCase();
  // Nothing is quoted until it is known which part is the password.
  const refuse = (problem: string) => new InputError(`--engine: the ${scheme} URL ${problem}.`);
  const server = SERVERS.find(({ schemes }) => Object.hasOwn(schemes, scheme));
  if (server === undefined) {
    const known = SERVERS.flatMap(({ schemes }) => Object.keys(schemes));
    throw refuse(`is of no system that loglab knows. The schemes are: ${known.join(", ")}`);
  }
  const { defaultPort, isTls } = server.schemes[scheme]!;
  const parsed = URL.canParse(`server://${place}`) ? new URL(`server://${place}`) : null;
  if (parsed === null || parsed.hostname === "" || parsed.port === "0" || parsed.hash !== "") {
    throw refuse("has no valid host and port");
  }
  if (login === HIDDEN) throw refuse(`needs its user and password in place of ${HIDDEN}`);
  const decode = (part: string) => {
    try {
      return decodeURIComponent(part);
    } catch {
      throw refuse("is not properly encoded: write % as %25");
    }
  };
  const settings = (parts.settings ?? "")
    .split(/&|:(?=[a-z][\w.-]*=)/i)
    .filter(Boolean)
    .map(decode);
  if (settings.some((setting) => /^[^=]*(pass|pwd|secret|token|jaas)/i.test(setting))) {
    throw refuse("takes a password only before its host, as in user:password@host");
  }
  const caFile = settings.find((setting) => setting.startsWith("ca="))?.slice("ca=".length);
  if (caFile !== undefined && !isTls) throw refuse("is not for TLS, so it takes no ca");

  const [username = "", ...password] = login.split(":");
  const address: ServerAddress = {
    host: parsed.hostname.replace(/^\[|\]$/g, ""),
    port: Number(parsed.port || defaultPort),
    tls: isTls ? trustOf(caFile) : null,
    username: decode(username),
    password: decode(password.join(":")),
    path: decode(parsed.pathname.slice(1)),
  };
  const url = `${scheme}://${login === "" ? "" : `${HIDDEN}@`}${place}`;
  const earlier = addresses.get(url) ?? address;
  if (JSON.stringify(earlier) !== JSON.stringify(address)) {
    throw refuse("is given twice, with different logins or certificates");
  }
  addresses.set(url, address);
  return {
    design: server.name,
    url,
    text: parts.settings ? `${url}?${parts.settings}` : url,
    settings: settings.filter((setting) => !setting.startsWith("ca=")),
  };
}

/** A trial's process does not load NODE_EXTRA_CA_CERTS, so those certificates go with the address. */
function trustOf(caFile: string | undefined): { ca?: string } {
  const extraFile = process.env.NODE_EXTRA_CA_CERTS;
  try {
    if (caFile !== undefined) return { ca: readFileSync(caFile, "utf8") };
    if (!extraFile) return {};
    return { ca: [...rootCertificates, readFileSync(extraFile, "utf8")].join("\n") };
  } catch (error) {
    throw new InputError(`--engine: cannot read the certificates to trust: ${messageOf(error)}.`);
  }
}

export function addressOf(url: string): ServerAddress {
  const address = addresses.get(url);
  if (address !== undefined) return address;
  throw new InputError(
    `A run keeps no login for ${url}. Give the whole command again, with its --engine.`,
  );
}

/** For what a server or its client has said, which may quote anything. */
export function withoutPassword(text: string, { password }: ServerAddress): string {
  if (password === "") return text;
  return text.replaceAll(password, HIDDEN).replaceAll(encodeURIComponent(password), HIDDEN);
}
