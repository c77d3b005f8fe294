import { Refusal } from "../lib/api.ts";

const PATIENCE_MS = 30_000;

/** How a piece of work stands on the site, or "failed" if the site could not be asked. */
export interface Standing {
  readonly state: "waiting" | "working" | "done" | "busy" | "failed";
  readonly detail: string;
}

/** The statuses with which the site says how the work stands, in place of its result. */
const NOT_YET = [202, 409, 503];
const TOO_MANY = 429;

/** What `read` makes of a 200, or else why there is no result. It never throws. */
export async function get<Result>(
  url: string,
  read: (response: Response) => Promise<Result>,
  cancel?: AbortSignal,
): Promise<{ result: Result } | Standing> {
  try {
    const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...cancel ? [cancel] : []]);
    const response = await fetch(url, { signal, headers: { Accept: "application/json, */*" } });
    if (response.status === 200) return { result: await read(response) };
    if (response.status === TOO_MANY) return { state: "busy", detail: "" };
    const said: Partial<Standing> = await response.json().catch(() => ({}));
    if (NOT_YET.includes(response.status) && said.state) return { state: said.state, detail: said.detail ?? "" };
    throw new Refusal(said.detail ?? `The site answered with error ${response.status}.`, response.status);
  } catch (error) {
    return { state: "failed", detail: error instanceof Refusal ? error.message : "The site did not answer." };
  }
}

export function json<Result>(response: Response): Promise<Result> {
  return response.json();
}
