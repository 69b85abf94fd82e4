import { defineConfig } from "vitest/config";

// Timeouts only catch hangs, so they are generous: no test asserts a speed.
const shared = { testTimeout: 120_000, hookTimeout: 120_000 };
const ignored = ["node_modules/**", "dist/**", ".*/**"];

export default defineConfig({
  test: {
    // The default leaves a core idle, which is half of a small CI machine.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          ...shared,
          name: "unit",
          include: ["**/*.test.ts"],
          exclude: [...ignored, "**/*.system.test.ts"],
        },
      },
      { test: { ...shared, name: "system", include: ["**/*.system.test.ts"], exclude: ignored } },
    ],
  },
});
