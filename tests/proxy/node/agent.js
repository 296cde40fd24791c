// A tool loop, a stream and an embedding with the official client, which reads its URL and key from the environment.
import OpenAI from "openai";

const client = new OpenAI();
const model = "gpt-4o-mini";
const number = { type: "number" };
const add = {
  name: "add",
  description: "Add two numbers.",
  parameters: { type: "object", properties: { a: number, b: number } },
  parse: JSON.parse,
  function: ({ a, b }) => a + b,
};

try {
  const messages = [{ role: "user", content: process.argv[2] }];
  const tools = [{ type: "function", function: add }];
  const runner = client.chat.completions.runTools({ model, messages, tools, stream: true });
  const pieces = [];
  runner.on("content", (piece) => pieces.push(piece));
  const answer = await runner.finalContent();
  const response = await client.responses.create({ model, input: "Say goodbye." });
  const embedded = await client.embeddings.create({ model: "text-embedding-3-small", input: "sum" });
  console.log(JSON.stringify({ answer, pieces, goodbye: response.output_text, vector: embedded.data[0].embedding }));
} catch (error) {
  if (!(error instanceof OpenAI.APIError)) throw error;
  console.log(JSON.stringify({ refused: error.constructor.name, message: error.message }));
}
