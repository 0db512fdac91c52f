import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    files: ["baselines/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { console: "readonly", process: "readonly" } },
  },
];
