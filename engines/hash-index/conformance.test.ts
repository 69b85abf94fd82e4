import { describeNamedCases } from "../../harness/verify/suite.fixture.ts";
import { hashIndexEngine } from "./definition.ts";

describeNamedCases(hashIndexEngine);
