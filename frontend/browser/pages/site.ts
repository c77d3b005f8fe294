import { listenForKeys } from "../lib/keys.ts";
import { keepCurrent } from "../lib/live.ts";

listenForKeys();
keepCurrent();
