import { refreshEvery } from "./refreshing.js";

refreshEvery(5000);
