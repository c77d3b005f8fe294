/** Turns what is in sight into requests, in order of urgency. */
import type { Download } from "./downloads.ts";
import type { Manifest } from "./manifest.ts";
import { obstacle, type Sight } from "./plan.ts";
import { wholeLevel } from "./pyramid.ts";

/** First what is `shown`, then what a flip or a held key would show, then each layer's coarsest tile as a stand-in. */
export function supply(manifest: Manifest, shown: readonly Sight[], ahead: readonly Sight[]): Download[] {
  const coarsest = [...shown, ...ahead]
    .filter(({ feed }) => feed.isWhole)
    .flatMap(({ feed }) => feed.downloads(feed.lacking(wholeLevel(manifest), manifest.levels - 1)));
  return [...inTurns(shown.map(request)), ...inTurns(ahead.map(request)), ...coarsest];
}

function request(sight: Sight): Download[] {
  const { feed, box, level } = sight;
  if (!box || obstacle(sight)) return [];
  feed.watch(box, level);
  return feed.downloads(feed.lacking(box, level));
}

/** Every pane gets its middle before any gets its edges. */
function inTurns(lists: readonly Download[][]): Download[] {
  const ranked = lists.flatMap((list) => list.map((download, rank) => ({ download, rank })));
  return ranked.sort((one, other) => one.rank - other.rank).map(({ download }) => download);
}
