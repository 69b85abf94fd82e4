import { describeEngine } from "../../harness/verify/suite.fixture.ts";
import { segmentedLogEngine } from "./definition.ts";

// The naive forms are among the system tests.
describeEngine(segmentedLogEngine, [{ name: "tiny segments" }]);
