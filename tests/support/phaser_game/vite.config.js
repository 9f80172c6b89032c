export default {
  base: './',
  // Copies of this game share one node_modules, which is where the cache would go.
  cacheDir: '.vite',
  // Phaser is one large module, so shaking and minifying it cost seconds and save nothing.
  resolve: { alias: { phaser: 'phaser/dist/phaser.min.js' } },
  build: {
    target: 'esnext',
    minify: false,
    reportCompressedSize: false,
    rollupOptions: { treeshake: false },
  },
};
