import { describePages } from "./run-examples.fixture.ts";

describePages("reduced", { share: 1, shares: 4 });
