import { post, Refusal, TOO_LARGE } from "./api.ts";
import { find, say } from "./dom.ts";

/** A file on its way to the site, and its row in the form. */
export class ChosenFile {
  readonly row = find("li", document.importNode(find<HTMLTemplateElement>("#file-row").content, true));
  /** A `failed` file may go through on another try, and a `refused` one never will. */
  state: "waiting" | "sent" | "failed" | "refused" = "waiting";
  uploadId?: number;

  constructor(readonly file: File, maxBytes: number, onRemove: () => void) {
    find(".name", this.row).textContent = file.name;
    find(".size", this.row).textContent = `${(file.size / 2 ** 20).toFixed(1)} MB`;
    find("input", this.row).ariaLabel = `Clean: ${file.name}`;
    find("progress", this.row).ariaLabel = `Sending ${file.name}`;
    find("button", this.row).ariaLabel = `Remove ${file.name}`;
    find("button", this.row).addEventListener("click", onRemove);
    if (file.size > maxBytes) {
      const [size, limit] = [file.size, maxBytes].map((bytes) => bytes.toLocaleString("en"));
      this.stop("refused", `is ${size} bytes, and the limit is ${limit}`);
    }
  }

  get isClean(): boolean {
    return find<HTMLInputElement>("input", this.row).checked;
  }

  get isToSend(): boolean {
    return this.state === "waiting" || this.state === "failed";
  }

  isSameAs(other: File): boolean {
    return (["name", "size", "lastModified"] as const).every((key) => this.file[key] === other[key]);
  }

  async send(url: string): Promise<void> {
    const bar = find<HTMLProgressElement>("progress", this.row);
    bar.value = 0;
    bar.hidden = false;
    say(find(".refusal", this.row), "");
    try {
      const query = new URLSearchParams({ name: this.file.name });
      this.uploadId = (await post(`${url}?${query}`, this.file, (share) => bar.value = share)).id;
      this.state = "sent";
      bar.value = 1;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      bar.hidden = true;
      this.stop(error.status === TOO_LARGE ? "refused" : "failed", error.message);
    }
  }

  private stop(state: "failed" | "refused", cause: string): void {
    this.state = state;
    const name = this.file.name.normalize();
    say(find(".refusal", this.row), cause.startsWith(name) ? cause : `${name}: ${cause}`);
  }
}
