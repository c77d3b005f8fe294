/** A pair that is open: its manifest, and for each layer a feed and its scores. */
import { type Alarm, Feed } from "./feed.ts";
import { type Manifest, ownEntry } from "./manifest.ts";
import { Scores } from "./scores.ts";
import type { Tiles } from "./tiles.ts";
import { CLEAN } from "./view.ts";

export class OpenPair {
  readonly feeds = new Map<string, Feed>();
  readonly scores = new Map<string, Scores>();

  /** A mask can change between two visits to a pair, so `visit` tells its tiles apart. */
  constructor(readonly manifest: Manifest, visit: number, tiles: Tiles, alarm: Alarm) {
    const capture = ownEntry(manifest)?.clean;
    for (const layer of manifest.layers) {
      // A bracket's pairs share their clean frame, which so stays on screen from step to step.
      const owner = layer.kind === "clean" && capture ? `capture ${capture}` : layer.url;
      const picture = [owner, layer.kind === "mask" ? visit : layer.version, layer.scale, layer.offset].join(" ");
      this.feeds.set(layer.name, new Feed(layer, picture, manifest, tiles, alarm));
      if (layer.kind === "noisy" || layer.kind === "denoised") this.scores.set(layer.name, new Scores(layer, alarm));
    }
  }

  /** Leaves only what also holds for the next pair of the bracket, to be shown until that one's manifest is here. */
  keepOnlyClean(): void {
    for (const name of this.feeds.keys()) if (name !== CLEAN) this.feeds.delete(name);
    this.scores.clear();
  }

  async retry(names: readonly string[]): Promise<void> {
    await Promise.all(names.map((name) => this.feeds.get(name)?.retry()));
    for (const name of names) this.scores.get(name)?.forgetFailures();
  }
}
