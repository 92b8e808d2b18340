import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import ts from 'typescript-eslint';

/** Imports go one way: src → workflows → activities → lib → crds. */
function mayNotImport(folder, above, ...patterns) {
  const upward = {
    regex: `^(\\.\\./)+(${[...above, 'test'].join('|')})/`,
    message: 'Imports go one way: src, workflows, activities, lib, crds.',
  };
  return {
    files: [`${folder}/**/*.ts`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns: [upward, ...patterns] }] },
  };
}

export default defineConfig(
  globalIgnores(['dist', 'examples', 'lib/build/runtimes/entrypoints']),
  js.configs.recommended,
  ts.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: { console: 'readonly', process: 'readonly', URL: 'readonly' } } },
  {
    files: ['{src,workflows,activities,lib,crds,deploy}/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }] } },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  mayNotImport('src', []),
  mayNotImport('workflows', ['src'], {
    regex: '^(\\.\\./)+activities/',
    allowTypeImports: true,
    message: 'Workflows are deterministic, so they import activities as types only.',
  }),
  mayNotImport('activities', ['src', 'workflows']),
  mayNotImport('lib', ['src', 'workflows', 'activities']),
  mayNotImport('crds', ['src', 'workflows', 'activities', 'lib']),
);
