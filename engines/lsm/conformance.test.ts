import { describeNamedCases } from "../../harness/verify/suite.fixture.ts";
import { lsmEngine } from "./definition.ts";

describeNamedCases(lsmEngine);
