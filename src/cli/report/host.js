// uPlot reads these two globals, so they are shadowed before it runs.

/** At least two, so that saved pictures are sharp. */
const devicePixelRatio = window.devicePixelRatio * (window.devicePixelRatio < 2 ? 2 : 1);
/** uPlot throws on a tag such as "en-US@posix". The page formats its own numbers. */
const navigator = { language: "en" };
