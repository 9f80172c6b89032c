import { refreshEvery } from "./refreshing.js";

refreshEvery(10_000);
