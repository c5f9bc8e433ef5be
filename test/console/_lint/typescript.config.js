import typescript from "typescript-eslint";

import base from "./eslint.config.js";

// Each TypeScript file is checked with the types of its nearest tsconfig.json.
export default typescript.config({ ignores: ["**/dist/"] }, base, {
  files: ["**/*.ts"],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
});
