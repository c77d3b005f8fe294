/** Panning and zooming. `frame` is the upright frame's size, and `port` a pane's box on the canvas. */
import { type Box, middle, type Point, type Size } from "./geometry.ts";
import { type Camera, clamp } from "./view.ts";

const GREATEST_ZOOM = 64;

/** A small frame is not enlarged to fit, so that 100% can always be had. */
export function fittingZoom(frame: Size, port: Size): number {
  return Math.min(port.width / frame.width, port.height / frame.height, 1);
}

/** The nearest camera that shows no more emptiness around the frame than it must. */
export function confined(camera: Camera, frame: Size, port: Size): Camera {
  const zoom = clamp(camera.zoom, fittingZoom(frame, port), GREATEST_ZOOM);
  const along = (centre: number, length: number, seen: number) => {
    const reach = Math.min(seen / zoom, length) / 2;
    return clamp(centre, reach, length - reach);
  };
  return { zoom, x: along(camera.x, frame.width, port.width), y: along(camera.y, frame.height, port.height) };
}

/** The frame's corner is put on a screen pixel's, so that at a whole zoom every pixel is a sharp square. */
function corner({ x, y, zoom }: Camera, port: Box): Point {
  return { x: port.x + Math.round(port.width / 2 - x * zoom), y: port.y + Math.round(port.height / 2 - y * zoom) };
}

export function canvasToUpright(camera: Camera, port: Box): DOMMatrix {
  const { x, y } = corner(camera, port);
  return new DOMMatrix().scale(1 / camera.zoom).translate(-x, -y);
}

export function frameOnCanvas(camera: Camera, { width, height }: Size, port: Box): Box {
  return { ...corner(camera, port), width: Math.round(width * camera.zoom), height: Math.round(height * camera.zoom) };
}

/** Moves the picture by so many screen pixels. */
export function dragged({ x, y, zoom }: Camera, by: Point): Camera {
  return { zoom, x: x - by.x / zoom, y: y - by.y / zoom };
}

/** Changes the zoom, and leaves what is at `anchor` on the canvas where it is. */
export function zoomed(camera: Camera, wanted: number, anchor: Point, frame: Size, port: Box): Camera {
  const zoom = clamp(wanted, fittingZoom(frame, port), GREATEST_ZOOM), centre = middle(port);
  const slide = 1 / camera.zoom - 1 / zoom;
  return { zoom, x: camera.x + (anchor.x - centre.x) * slide, y: camera.y + (anchor.y - centre.y) * slide };
}

/** The next power of two above or below. */
export function steppedZoom(zoom: number, direction: 1 | -1): number {
  return 2 ** (direction * (Math.floor(direction * Math.log2(zoom) + 1e-6) + 1));
}

export function percent(zoom: number): string {
  return `${Math.round(100 * zoom)}%`;
}
