// What a plug-in's `require("loglab")` finds where loglab is not installed. This folder is on the
// NODE_PATH of every supervised process, and nothing in the harness imports it.

export * from "../../../../index.ts";
