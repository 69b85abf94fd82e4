import { expect, test } from "vitest";
import { withoutLogins } from "./logins.ts";
import { parseEngineChoices } from "./engine-choice.ts";
import { addressOf } from "./server-url.ts";

test.each(["plain", "a,b", "a@b", "a/b?c#d", "a:label=b", "a b"])(
  "the password %j stays out of a choice",
  (password) => {
    const host = `host${Buffer.from(password).toString("hex")}`;
    const flag = `btree,redis://me:${password}@${host}/2?label=mine,mysql://:${password}@${host}:1/db:pollMs=9ms,lsm`;
    const choices = parseEngineChoices([flag]);
    expect(choices).toEqual([
      { id: "btree", design: "btree", options: {} },
      { id: "mine", design: "redis", url: `redis://***@${host}/2`, options: {} },
      {
        id: `mysql://***@${host}:1/db?pollMs=9ms`,
        design: "mysql",
        url: `mysql://***@${host}:1/db`,
        options: { pollMs: 9 },
      },
      { id: "lsm", design: "lsm", options: {} },
    ]);
    expect(addressOf(choices[1].url)).toEqual({
      host,
      port: 6379,
      tls: null,
      username: "me",
      password,
      path: "2",
    });
    expect(withoutLogins(flag)).toBe(
      `btree,redis://***@${host}/2?label=mine,mysql://***@${host}:1/db:pollMs=9ms,lsm`,
    );
  },
);

test("Kafka takes any topic setting, by name and by URL", () => {
  const choices = parseEngineChoices([
    "kafka:segment.bytes=1048576",
    "kafka://[::1]:9?acks=1&retention.ms=-1",
  ]);
  expect(choices.map(({ options }) => options)).toEqual([
    { "segment.bytes": "1048576" },
    { acks: "1", "retention.ms": "-1" },
  ]);
  expect(addressOf(choices[1].url)).toMatchObject({ host: "::1", port: 9 });
});

test.each([
  ["postgres://me:hunter2@host", /no system that loglab knows/],
  ["redis://me:hunter2", /no valid host and port/],
  ["redis://me:hunter2@", /no valid host and port/],
  ["redis://me:hunter2%@host", /%25/],
  ["redis://host?password=hunter2", /only before its host/],
  ["redis://me:hunter2@host?size=1", /no option "size"/],
  ["redis://me:hunter2@host?ca=x.pem", /not for TLS/],
  ["redis://***@host", /in place of \*\*\*/],
  ["redis://a:hunter2@twice,redis://b:hunter2@twice", /different logins/],
])("%s is refused, without its password", (flag, reason) => {
  expect(() => parseEngineChoices([flag])).toThrow(reason);
  expect(() => parseEngineChoices([flag])).not.toThrow(/hunter2/);
});

test("a message about a URL that is already hidden stays whole", () => {
  const message = "--engine mysql://***@host/db: Access denied for user 'me'@'host'";
  expect(withoutLogins(message)).toBe(message);
});
