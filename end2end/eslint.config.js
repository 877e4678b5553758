import playwright from "eslint-plugin-playwright";
import typescript from "typescript-eslint";

export default [
  { ignores: ["test-results", "**/*.cjs"] },
  ...typescript.configs.strict,
  {
    files: ["**/*.ts"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/no-floating-promises": "error" },
  },
  { files: ["tests/**", "windows/*.spec.ts"], ...playwright.configs["flat/recommended"] },
];
