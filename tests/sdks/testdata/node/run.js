// Runs program.js inline, on the stack in the working directory:
//   node run.js PROJECT STACK up|preview|unchanged SETTINGS_JSON
const { LocalWorkspace } = require("@pulumi/pulumi/automation");
const program = require("./program");

async function main(projectName, stackName, command, settings) {
  const stack = await LocalWorkspace.selectStack(
    { projectName, stackName, program: () => program(JSON.parse(settings)) },
    { workDir: process.cwd() },
  );
  const options = { color: "never", onOutput: (text) => process.stdout.write(text) };
  await (command === "up" ? stack.up(options) : stack.preview({ ...options, expectNoChanges: command === "unchanged" }));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
