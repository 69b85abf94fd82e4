// The only place where a broker's URL is read. No message repeats it, since it may hold a password.

import { InputError } from "../../../workloads/input-error.ts";

const EXAMPLE = "amqp://user:password@host:5672/vhost";

/** Every field is filled in, because amqplib would take a missing host for localhost. */
export interface BrokerAddress {
  protocol: "amqp" | "amqps";
  hostname: string;
  port: number;
  /** Still percent-encoded, as amqplib wants it. */
  vhost: string;
  username: string;
  password: string;
}

export function parseBrokerUrl(text: string): BrokerAddress {
  const refuse = (problem: string) => new InputError(`--amqp: ${problem} Write it as ${EXAMPLE}.`);
  const encode = "In a user name or password, write / ? # and % as %2F %3F %23 and %25.";
  if (!/^amqps?:\/\//i.test(text)) throw refuse("the URL must begin with amqp:// or amqps://.");
  // Such a URL may parse, with the user's name taken for the host.
  if (/^\w+:\/\/.*[/?#].*@/s.test(text)) throw refuse(`the URL is ambiguous. ${encode}`);
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url === null || url.hostname === "" || url.port === "0") {
    throw refuse("the URL has no valid host and port, and there is no default.");
  }
  if (url.search !== "" || url.hash !== "") throw refuse("the URL takes nothing after its vhost.");
  const isSecure = url.protocol === "amqps:";
  const isAnonymous = url.username === "" && url.password === "";
  const decode = (part: string) => {
    try {
      return isAnonymous ? "guest" : decodeURIComponent(part);
    } catch {
      throw refuse(`the login is not properly encoded. ${encode}`);
    }
  };
  return {
    protocol: isSecure ? "amqps" : "amqp",
    hostname: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (isSecure ? 5671 : 5672)),
    vhost: url.pathname.slice(1),
    username: decode(url.username),
    password: decode(url.password),
  };
}

/** Safe to print and store. The whole login goes, since a password is often the user's name. */
export function redactUrl(text: string): string {
  try {
    parseBrokerUrl(text);
  } catch {
    return "***";
  }
  const { protocol, username, password, host, pathname } = new URL(text);
  return `${protocol}//${username || password ? "***@" : ""}${host}${pathname}`;
}
