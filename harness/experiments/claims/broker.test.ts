import { expect, test } from "vitest";
import { refusal } from "../../../workloads/load.fixture.ts";
import { addressOf } from "../../trial/server-url.ts";
import { parseBrokerUrl } from "./broker.ts";

test.each([
  "",
  "broker.example",
  "me:hunter2@broker.example",
  "http://me:hunter2@broker.example",
  "amqp:",
  "amqp://",
  "amqp:///vhost",
  "amqp://:5672",
  "amqp://me:hunter2@",
  "amqp://me:hunter2",
  "amqp://me:hunter2@broker.example:0",
  "amqp://me:hunter2@broker.example:99999",
  "amqp://me:12/hunter2@broker.example",
  "amqp://me:#hunter2@broker.example",
  "amqp://me:hunter2%@broker.example",
  "amqp://broker.example?password=hunter2",
  "amqp://broker.example?key=hunter2",
])("%j is refused, and never repeated", (url) => {
  expect(refusal(() => parseBrokerUrl(url))).toMatch(/^--amqp: (?!.*hunter2)/);
});

test("a URL's parts are decoded, and its login is left out of what is shown", () => {
  const url = "AMQPS://m%C3%A9:p@ss%2Fword@[::1]/a%2Fb";
  expect(addressOf(parseBrokerUrl(url))).toEqual({
    tls: expect.any(Object),
    host: "::1",
    port: 5671,
    path: "a/b",
    username: "mé",
    password: "p@ss/word",
  });
  expect(parseBrokerUrl(url)).toBe("amqps://***@[::1]/a%2Fb");
  expect(parseBrokerUrl("amqp://broker.example:5673")).toBe("amqp://broker.example:5673");
});
