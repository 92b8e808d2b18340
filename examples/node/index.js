function handle(context, body) {
  const name = body?.name ?? context.query.name ?? 'world';
  return { message: `${process.env.GREETING ?? 'Hello'}, ${name}!` };
}

module.exports = { handle };
