/** Draws panes with WebGL2. All that it holds is lost with the context, after which a new one is made. */
import { frameOnCanvas } from "./camera.ts";
import { adjusted } from "./development.ts";
import { type Box, intersection, mapBox, type Size } from "./geometry.ts";
import { frameSize, type Manifest } from "./manifest.ts";
import type { Shown, Sight } from "./plan.ts";
import { Program } from "./program.ts";
import { DEVELOP, PASTE } from "./shaders.ts";
import type { Tile, Tiles } from "./tiles.ts";
import type { Camera, View } from "./view.ts";

const ROLES = ["picture", "reference", "mask"] as const;
const WELL = 17 / 255;
/** In sheet pixels, for the filter to read beyond the pane's edge. */
const RIM = 2;
/** Sheets grow by this much, so that zooming seldom makes new ones. */
const SHEET_STEP = 256;

interface Sheet extends Size {
  readonly texture: WebGLTexture;
}

export class Renderer {
  private readonly paste: Program;
  private readonly develop: Program;
  private readonly framebuffer: WebGLFramebuffer;
  private readonly sheets: Sheet[];
  private readonly textures = new Map<Tile, WebGLTexture>();

  constructor(private readonly gl: WebGL2RenderingContext, private readonly tiles: Tiles) {
    this.paste = new Program(gl, PASTE, { tile: ROLES.length });
    this.develop = new Program(gl, DEVELOP, Object.fromEntries(ROLES.map((role, unit) => [`${role}Sheet`, unit])));
    this.framebuffer = gl.createFramebuffer();
    this.sheets = ROLES.map((_, unit) => this.newSheet(unit, { width: 1, height: 1 }));
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.disable(gl.DITHER);
  }

  clear(): void {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.disable(gl.SCISSOR_TEST);
    gl.clearBufferfv(gl.COLOR, 0, [WELL, WELL, WELL, 1]);
  }

  /** Only within the clean frame, so that every pane has the same outline. */
  draw(shown: Shown, manifest: Manifest, camera: Camera, view: View): void {
    const { gl } = this, { width, height } = gl.canvas;
    const clip = intersection(shown.clip, frameOnCanvas(camera, frameSize(manifest), shown.port));
    if (!shown.picture || !clip) return;
    const layers = ROLES.flatMap((role, unit) => {
      const sight = shown[role],
        fields = sight ? this.compose(unit, sight, clip, manifest, camera.zoom) : { used: false };
      return Object.entries(fields).map(([field, value]) => [`${role}.${field}`, value]);
    });
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, width, height);
    this.confine({ ...clip, y: height - clip.y - clip.height });
    this.develop.draw({ ...Object.fromEntries(layers), ...adjusted(manifest.development, view), canvasHeight: height });
  }

  forget(tile: Tile): void {
    this.gl.deleteTexture(this.textures.get(tile) ?? null);
    this.textures.delete(tile);
  }

  /** Pastes a layer's tiles on a sheet, so that filtering sees no seams. Gives the shader's `Layer`. */
  private compose(unit: number, { feed, toLayer, level, box }: Sight, clip: Box, frame: Size, zoom: number) {
    const { gl } = this, { layer } = feed, reduction = 2 ** level;
    const toLevel = new DOMMatrix().scale(1 / reduction).multiply(toLayer), seen = mapBox(toLevel, clip);
    const area = { x: 0, y: 0, width: seen.width + 2 * RIM, height: seen.height + 2 * RIM };
    const origin = new DOMMatrix().translate(RIM - seen.x, RIM - seen.y);
    this.target(unit, area);

    const isComplete = !box || !feed.lacking(box, level).length;
    const tiles = this.tiles.of(feed.picture).filter((tile) => tile.level === level || !isComplete);
    for (const tile of tiles) {
      const toSheet = origin.scale(2 ** tile.level / reduction).translate(tile.box.x, tile.box.y);
      const covered = intersection(mapBox(toSheet, { ...tile.box, x: 0, y: 0 }), area);
      if (!covered) continue;
      this.bind(tile);
      this.confine(covered);
      this.paste.draw({ toTile: toSheet.inverse(), holes: tile.made < 1 });
    }
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, null, 0);
    return {
      used: true,
      toSheet: origin.multiply(toLevel),
      bounds: [origin.e, origin.f, origin.e + frame.width / reduction, origin.f + frame.height / reduction],
      footprint: zoom >= 1 ? 0 : Math.max(1, 1 / (zoom * reduction)),
      black: layer.offset,
      scale: layer.gain / layer.scale,
      ceiling: Math.min(layer.gain, 1),
    };
  }

  /** Makes a sheet the target, empty and at least of this size. */
  private target(unit: number, size: Size): void {
    const { gl } = this, sheet = this.sheets[unit]!;
    if (sheet.width < size.width || sheet.height < size.height) {
      const grown = (side: keyof Size) => Math.max(sheet[side], SHEET_STEP * Math.ceil(size[side] / SHEET_STEP));
      gl.deleteTexture(sheet.texture);
      this.sheets[unit] = this.newSheet(unit, { width: grown("width"), height: grown("height") });
    }
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, this.sheets[unit]!.texture, 0);
    gl.viewport(0, 0, size.width, size.height);
    gl.disable(gl.SCISSOR_TEST);
    gl.clearBufferuiv(gl.COLOR, 0, [0, 0, 0, 0]);
  }

  private newSheet(unit: number, size: Size): Sheet {
    this.gl.activeTexture(this.gl.TEXTURE0 + unit);
    return { ...size, texture: this.newTexture(this.gl.RGBA16UI, size) };
  }

  private bind(tile: Tile): void {
    const { gl } = this, { box: { width, height }, codes } = tile, known = this.textures.get(tile);
    gl.activeTexture(gl.TEXTURE0 + ROLES.length);
    if (known) return gl.bindTexture(gl.TEXTURE_2D, known);
    const [storage, channels, type] = codes instanceof Uint8Array
      ? [gl.R8UI, gl.RED_INTEGER, gl.UNSIGNED_BYTE]
      : [gl.RGB16UI, gl.RGB_INTEGER, gl.UNSIGNED_SHORT];
    this.textures.set(tile, this.newTexture(storage, tile.box));
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, height, channels, type, codes);
  }

  private newTexture(storage: GLenum, { width, height }: Size): WebGLTexture {
    const { gl } = this, texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, storage, width, height);
    // An integer texture reads as zeros under any other filter.
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    return texture;
  }

  private confine({ x, y, width, height }: Box): void {
    this.gl.enable(this.gl.SCISSOR_TEST);
    this.gl.scissor(x, y, width, height);
  }
}
