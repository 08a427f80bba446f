import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

// The layers, and the ban on cycles, are in .dependency-cruiser.js.
const privateApi = { regex: '^playwright-core/', message: "Playwright's private API belongs in shared/playwright/." };
const adapters = {
  regex: 'storage/(local|aws)/|^node:sqlite$|^@aws-sdk/(client|lib)-',
  message: 'Use the ports. A runtime chooses the adapter.',
};
const guestCode = { regex: '/guest/', message: 'Guest code runs in the isolate only.' };
// The four files from outside the guest import nothing.
const guestImports = (packages) => ({
  regex: `^(?!\\./|\\.\\./(host|libraries|text|console|plain-data|crypto-calls|pdf-console|fs/(index|calls|contents))\\.ts$|.*/guest/|.*/(core/source-url|credentials/placeholder|crypto-values|bundle-wrapper)\\.ts$|(${packages})$)`,
  allowTypeImports: true,
  message: 'Guest code takes nothing from the host but types.',
});

const restrict = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});

export default defineConfig(
  { ignores: ['dist', 'cdk.out', '.stepwright'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['{cli,console,functions,infra,shared,scripts}/**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { varsIgnorePattern: '^_', argsIgnorePattern: '^_' }],
      // A value import of a type loads its module, which would undo a lazy import.
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
      '@typescript-eslint/no-import-type-side-effects': 'error',
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowNullish: true }],
      // An adapter with nothing to wait for still owes its port a promise, also when it throws.
      '@typescript-eslint/require-await': 'off',
    },
  },
  restrict(['{cli,functions,infra,shared}/**/*.ts'], privateApi, guestCode),
  {
    ...restrict(['shared/**/*.ts'], privateApi, guestCode, adapters),
    // AgentCore is one of the browsers on any runtime, so its provider is an adapter too.
    ignores: ['shared/{storage,runtime}/**', 'shared/browser/providers/remote/agentcore-service.ts'],
  },
  {
    files: ['{cli,functions,shared}/**/*.ts'],
    ignores: ['shared/engine/state/{run-status,event-log}.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: "CallExpression[callee.property.name='updateRun'] Property[key.name='status']",
          message: "A run's status changes only in engine/state/run-status.ts.",
        },
        {
          selector: "MemberExpression[object.property.name='events'][property.name=/^(append|begin)$/]",
          message: 'Events are written only by EventLog.',
        },
      ],
    },
  },
  {
    files: ['console/**/*.{ts,tsx}'],
    plugins: { 'react-hooks': reactHooks },
    rules: { 'react-hooks/rules-of-hooks': 'error', 'react-hooks/exhaustive-deps': 'error' },
  },
  restrict(['shared/{sandbox,playwright}/guest/**/*.ts'], guestImports('buffer|path|stream|playwright-client')),
  // These load on first use, so they may bundle any package.
  restrict(['shared/sandbox/guest/lazy/*.ts'], guestImports('(?!node:)[@\\w].*')),
  {
    // Guest code loads libraries on first use, and wraps their methods.
    files: ['shared/{sandbox,playwright}/guest/**/*.ts', 'shared/playwright/host/destinations.ts'],
    rules: { '@typescript-eslint/no-require-imports': 'off', '@typescript-eslint/unbound-method': 'off' },
  },
  { files: ['test/**/*.ts', 'types/*.ts', '*.config.ts'], extends: [ts.configs.recommended] },
  {
    files: ['types/*.ts'],
    rules: {
      '@typescript-eslint/no-explicit-any': 'off',
      'no-var': 'off',
      '@typescript-eslint/no-require-imports': 'off',
      '@typescript-eslint/triple-slash-reference': 'off',
    },
  },
  {
    files: ['test/**/*.ts'],
    rules: {
      '@typescript-eslint/no-require-imports': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreUsingDeclarations: true }],
    },
  },
  { files: ['test/**/*.cjs'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  {
    files: ['{workflows,cli/starter}/**/*.js'],
    languageOptions: {
      sourceType: 'commonjs',
      globals: { ...globals.browser, dictionary: 'writable', flowContext: 'readonly' },
    },
  },
  { files: ['workflows/*/src/scripts/**/*.js'], languageOptions: { sourceType: 'module' } },
);
