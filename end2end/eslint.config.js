import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
// It cannot use TypeScript 7 yet, so package.json gives it 6 under the name `typescript`.
import typescript from "typescript-eslint";

// `npm run lint` runs this from the top of the repository, to reach the scripts outside this folder.
export default defineConfig(
  { ignores: ["end2end/test-results", "end2end/playwright-report"] },
  js.configs.recommended,
  { files: ["frontend/*.js"], languageOptions: { globals: globals.worker } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
);
