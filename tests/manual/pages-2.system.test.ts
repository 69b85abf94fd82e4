import { describePages } from "./run-examples.fixture.ts";

describePages("reduced", { share: 2, shares: 4 });
