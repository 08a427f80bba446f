import ts from 'typescript';

// Parsing the declarations of the language, Node and Playwright is most of the work, so it is done once.
const declarations = new Map();

/** What `tsc -p` prints for the folder's jsconfig.json. */
export function typeErrorsIn(folder) {
  const onUnRecoverableConfigFileDiagnostic = ({ messageText }) => {
    throw new Error(ts.flattenDiagnosticMessageText(messageText, '\n'));
  };
  const { fileNames, options, errors } = ts.getParsedCommandLineOfConfigFile(`${folder}/jsconfig.json`, undefined, {
    ...ts.sys,
    onUnRecoverableConfigFileDiagnostic,
  });
  const host = ts.createCompilerHost(options);
  const parse = host.getSourceFile;
  host.getSourceFile = (file, settings, ...rest) => {
    const read = () => parse(file, { ...settings, jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors }, ...rest);
    if (!file.includes('/node_modules/')) return read();
    if (!declarations.has(file)) declarations.set(file, read());
    return declarations.get(file);
  };
  const program = ts.createProgram({ rootNames: fileNames, options, host, configFileParsingDiagnostics: errors });
  return ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host);
}
