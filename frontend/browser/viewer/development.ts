/** The pair's own development with a person's changes, as the shader takes it. */
import type { Development, Triple } from "./manifest.ts";
import { type View, within } from "./view.ts";

export function adjusted({ white_balance: [red, green, blue], camera_to_srgb, exposure }: Development, view: View) {
  const balance = [red * 2 ** (view.warmth / 2), green * 2 ** -view.tint, blue * 2 ** (-view.warmth / 2)];
  return {
    // With its least factor at 1, a pixel clipped in every colour stays white.
    whiteBalance: balance.map((factor) => factor / Math.min(...balance)),
    toSrgb: camera_to_srgb.flat().map((weight) => weight * exposure * 2 ** view.exposure),
    lift: 2 ** view.shadows,
    amplification: 2 ** view.amplify,
  };
}

/** The warmth and tint that make these camera values grey, if they all have some light. */
export function neutralising(camera: readonly number[], { white_balance }: Development): Partial<View> {
  if (camera.some((value) => value <= 0)) return {};
  const [red, green, blue] = white_balance.map((factor, at) => Math.log2(factor * camera[at]!)) as unknown as Triple;
  return { warmth: within("warmth", blue - red), tint: within("tint", green - (red + blue) / 2) };
}
