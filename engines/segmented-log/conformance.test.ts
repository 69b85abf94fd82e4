import { describeNamedCases } from "../../harness/verify/suite.fixture.ts";
import { segmentedLogEngine } from "./definition.ts";

describeNamedCases(segmentedLogEngine);
