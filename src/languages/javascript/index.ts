import type { Language } from "../language.ts";
import { checkedValues } from "./checked.ts";
import { outline } from "./outline.ts";
import { handsOnPackage, outwardEffects } from "./outward-effects.ts";
import { forward, placeholders } from "./placeholders.ts";
import { blindPrelude } from "./prelude.ts";
import { references } from "./references.ts";
import { source } from "./source.ts";
import { tests } from "./tests.ts";

export const javascript: Language = {
  name: "javascript",
  source,
  outline,
  tests,
  checkedValues,
  references,
  outwardEffects,
  handsOnPackage,
  placeholders,
  blindPrelude,
  forward,
};
