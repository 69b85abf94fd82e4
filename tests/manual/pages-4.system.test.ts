import { describePages } from "./run-examples.fixture.ts";

describePages("reduced", { share: 4, shares: 4 });
