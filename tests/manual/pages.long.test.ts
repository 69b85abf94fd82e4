import { describePages } from "./run-examples.fixture.ts";

describePages("full");
