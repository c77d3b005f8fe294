/** The controls and words that lie over one pane. */
import { find, say } from "../lib/dom.ts";
import type { Caption } from "./captions.ts";
import type { Point } from "./geometry.ts";
import { type Layer, titleOf } from "./manifest.ts";
import type { Shown } from "./plan.ts";
import { cssPixels } from "./surface.ts";
import type { Pane } from "./view.ts";

export interface PaneActions {
  choose(change: Partial<Pane>): void;
  showCard(): void;
  retry(): void;
}

export class PaneLabels {
  readonly element: HTMLElement;
  private readonly source: HTMLSelectElement;
  private readonly difference: HTMLElement;

  constructor(template: HTMLTemplateElement, number: number, actions: PaneActions) {
    this.element = find(".pane", document.importNode(template.content, true));
    this.element.ariaLabel = `Pane ${number}`;
    this.source = find("select", this.element);
    this.source.ariaLabel = `What pane ${number} shows`;
    this.difference = this.part("difference");
    this.source.addEventListener("change", () => actions.choose({ source: this.source.value }));
    this.difference.addEventListener("click", () => {
      actions.choose({ difference: this.difference.ariaPressed !== "true" });
    });
    this.part("about").addEventListener("click", actions.showCard);
    this.part("retry").addEventListener("click", actions.retry);
  }

  offer(layers: readonly Layer[]): void {
    this.source.replaceChildren(...layers.map((layer) => {
      const { name, unavailable } = layer, title = titleOf(layer);
      const option = new Option(unavailable ? `${title} (unavailable)` : title, name);
      return Object.assign(option, { disabled: Boolean(unavailable), title: unavailable });
    }));
  }

  update({ clip, pane, picture }: Shown, { note, notice, score }: Caption, isActive: boolean): void {
    const [left, top, width, height] = [clip.x, clip.y, clip.width, clip.height].map(cssPixels);
    Object.assign(this.element.style, { left, top, width, height });
    this.element.classList.toggle("active", isActive);
    if (this.source.value !== pane.source) this.source.value = pane.source;
    this.difference.ariaPressed = String(pane.difference);
    this.part("about").hidden = picture?.feed.layer.kind !== "denoised";
    this.write("note", note);
    this.write("numbers", score?.[0] ?? "");
    this.write("scope", score?.[1] ?? "");
    this.write("words", notice?.text ?? "");
    this.part("standing").dataset.kind = notice?.kind ?? "";
    this.part("retry").hidden = notice?.kind !== "failed";
  }

  /** `at` is from the pane's corner. The pane under the pointer needs no cross. */
  point(values: string, at?: Point): void {
    this.write("readout", values);
    this.part("cross").hidden = !at;
    if (at) Object.assign(this.part("cross").style, { left: cssPixels(at.x), top: cssPixels(at.y) });
  }

  private part(name: string): HTMLElement {
    return find(`.${name}`, this.element);
  }

  /** Writing the same words again would have a screen reader repeat them. */
  private write(name: string, text: string): void {
    if (this.part(name).textContent !== text) say(this.part(name), text);
  }
}
