import { describePages } from "./run-examples.fixture.ts";

describePages("reduced", { share: 3, shares: 4 });
