export const CHANGED = "rawnind:changed";

/** Has the page's live regions redrawn. It is an event because each page's script is a bundle of its own. */
export function announceChange(): void {
  document.dispatchEvent(new Event(CHANGED));
}
