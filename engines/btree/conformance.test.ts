import { describeNamedCases } from "../../harness/verify/suite.fixture.ts";
import { btreeEngine } from "./definition.ts";

describeNamedCases(btreeEngine);
