import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";

export default defineConfig(globalIgnores(["*/", "!console/", "!demo/", "!examples/"]), {
  extends: [js.configs.recommended],
  rules: {
    eqeqeq: "error",
    "no-var": "error",
    "prefer-const": "error",
    // tsc checks names, and knows the browser's and Node's globals.
    "no-undef": "off",
    "no-restricted-properties": [
      "error",
      ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
        property,
        message: "Text must stay text: use textContent or append.",
      })),
    ],
  },
});
