import * as v from "valibot";
import { UserError } from "../support/errors.ts";

export interface Message {
  readonly role: "system" | "user";
  readonly content: string;
}

const Reply = v.object({
  choices: v.tupleWithRest([v.object({ message: v.object({ content: v.string() }) })], v.unknown()),
});
const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TOKENS = 1500;

/** An OpenAI-compatible chat endpoint, as the environment names it. */
export class Model {
  readonly #url: string;
  readonly #name: string;
  readonly #key: string | undefined;
  readonly #timeoutMs: number;

  constructor(
    {
      REDPROOF_MODEL_URL: url,
      REDPROOF_MODEL: name,
      REDPROOF_MODEL_KEY: key,
      REDPROOF_MODEL_TIMEOUT_MS: timeoutMs,
    } = process.env,
  ) {
    if (!url || !name || !URL.canParse(url)) {
      throw new UserError("--explain needs a model, and there is no default one.", {
        remedy:
          "Set REDPROOF_MODEL_URL (such as http://127.0.0.1:8080/v1), REDPROOF_MODEL and, if it needs one, REDPROOF_MODEL_KEY.",
      });
    }
    this.#url = url.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");
    this.#name = name;
    this.#key = key;
    this.#timeoutMs = Number(timeoutMs) || DEFAULT_TIMEOUT_MS;
  }

  /** The reply's text, or why there is none. */
  async ask(messages: readonly Message[]): Promise<{ text: string } | { dropped: string }> {
    try {
      const response = await fetch(this.#url, {
        method: "POST",
        headers: { "content-type": "application/json", ...(this.#key && { authorization: `Bearer ${this.#key}` }) },
        body: JSON.stringify({ model: this.#name, messages, temperature: 0, max_tokens: MAX_TOKENS }),
        // The key goes to the address that was named, and nowhere else.
        redirect: "error",
        signal: AbortSignal.timeout(this.#timeoutMs),
      });
      if (!response.ok) return { dropped: `refused with HTTP ${response.status}` };
      const reply = v.safeParse(v.pipe(v.string(), v.parseJson(), Reply), await response.text());
      return reply.success ? { text: reply.output.choices[0].message.content } : { dropped: "not a chat reply" };
    } catch (error) {
      return { dropped: (error as Error).name === "TimeoutError" ? "too slow" : "endpoint not reached" };
    }
  }
}
