import { expect, test } from "vitest";
import { refusal } from "../../../workloads/load.fixture.ts";
import { parseBrokerUrl, redactUrl } from "./broker-url.ts";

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
])("%j is refused, and never repeated", (url) => {
  expect(refusal(() => parseBrokerUrl(url))).toMatch(/^--amqp: (?!.*hunter2)/);
  expect(redactUrl(url)).toBe("***");
});

test("a URL's parts are decoded, and its login is left out of what is shown", () => {
  const url = "AMQPS://m%C3%A9:p@ss%2Fword@[::1]/a%2Fb";
  expect(parseBrokerUrl(url)).toEqual({
    protocol: "amqps",
    hostname: "::1",
    port: 5671,
    vhost: "a%2Fb",
    username: "mé",
    password: "p@ss/word",
  });
  expect(redactUrl(url)).toBe("amqps://***@[::1]/a%2Fb");
  expect(redactUrl("amqp://broker.example:5673")).toBe("amqp://broker.example:5673");
});
