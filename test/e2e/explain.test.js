import { expect, it } from "vitest";
import { sampleOf } from "../support/matrix.js";
import { CLI, repoWith, verdictsOf } from "../support/repo.js";
import { RUNNERS } from "../support/runners.js";
import { serve } from "../support/server.js";

const s = RUNNERS.vitest.spell;
const NAMES = ["right", "lenient", "wrong", "garbled", "crashing", "slow", "refused", "odd"];
const reply = (code) => [200, { choices: [{ message: { content: `Here you are:\n\`\`\`\n${code}\`\`\`` } }] }];

const LANGUAGES = {
  vitest: {
    base: {
      "src/lib.js": NAMES.map((name) => `export function ${name}() {\n  return [1];\n}\n`).join(""),
      "test/lib.test.js": s.file(
        'import * as lib from "../src/lib.js";',
        s.it("calls all", "for (const each of Object.values(lib)) each();"),
      ),
    },
    test: (line) => s.file('import * as lib from "../src/lib.js";', s.it("proposed", line)),
    right: 'expect([lib.right(), Object.values(process.env).includes("secret-key")]).toEqual([[1], false]);',
    lenient: "lib.lenient(); expect(1).toBe(1);",
    wrong: "expect(lib.wrong()).toEqual([2]);",
    crashing: "lib.crashing().length;",
  },
  pytest: {
    base: {
      "src/lib.py": NAMES.map((name) => `def ${name}():\n    return [1]\n\n\n`).join(""),
      "tests/test_lib.py": `import lib\n\n\ndef test_calls_all():\n${NAMES.map((name) => `    lib.${name}()\n`).join("")}`,
    },
    test: (line) => `import os\nimport lib\n\n\ndef test_proposed():\n    ${line}\n`,
    right: 'assert (lib.right(), "secret-key" in os.environ.values()) == ([1], False)',
    lenient: "lib.lenient()",
    wrong: "assert lib.wrong() == [2]",
    crashing: "len(lib.crashing())",
  },
};

it.each(sampleOf(2, Object.entries(LANGUAGES).reverse()))(
  "under %s, shows the proposal that proves itself, and drops and counts the rest",
  async (runner, language) => {
    const repo = repoWith(runner, language);
    const { url, requests } = await serve(({ body }) => {
      const [, name] = /the body of (\w+) is deleted/.exec(body.messages[1].content);
      const special = { garbled: reply("def it(( {\n"), slow: undefined, refused: [500, "no"], odd: [200, "<html>"] };
      return name in special ? special[name] : reply(language.test(language[name]));
    });
    const before = repo.state();
    const env = {
      REDPROOF_MODEL_URL: `${url}/v1`,
      REDPROOF_MODEL: "small",
      REDPROOF_MODEL_KEY: "secret-key",
      OTHER_NAME: "secret-key",
      REDPROOF_MODEL_TIMEOUT_MS: "2000",
    };
    const { exit, stdout } = await repo.start([process.execPath, CLI, "audit", "--explain", "--json"], env).ended;
    const { functions, proposals } = JSON.parse(stdout);

    expect(proposals).toEqual({
      shown: 1,
      dropped: {
        "passing on the emptied function": 1,
        "failing on the real function": 1,
        "not parsing": 1,
        "only crashing on the emptied function": 1,
        "too slow": 1,
        "refused with HTTP 500": 1,
        "not a chat reply": 1,
      },
    });
    expect(functions.filter(({ proposal }) => proposal).map(({ proposal }) => proposal.code)).toEqual([
      language.test(language.right),
    ]);
    expect([exit, new Set(Object.values(verdictsOf(functions))), repo.state()]).toEqual([
      1,
      new Set(["unguarded"]),
      before,
    ]);
    expect(requests[0]).toMatchObject({
      url: "/v1/chat/completions",
      headers: { authorization: "Bearer secret-key" },
      body: { model: "small" },
    });
  },
);

it("has no default endpoint", () => {
  repoWith("vitest", LANGUAGES.vitest).expect(["audit", "--explain"], { exit: 2, error: /needs a model/ });
});
