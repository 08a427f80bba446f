// The CDK takes several seconds to load and to make its first template, so all tests that synthesize share a process.
import './stack.ts';
import './compile.ts';
import './browsers.ts';
import './models.ts';
import './unattended.ts';
