import { defineConfig, type Plugin } from "vite";
import { VitePWA } from "vite-plugin-pwa";

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "worker-src 'self'",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

/** A static host sets no headers, so the policy is a `meta` element. The development server needs inline styles. */
const contentSecurityPolicyPlugin: Plugin = {
  name: "content-security-policy",
  apply: "build",
  transformIndexHtml: () => [
    { tag: "meta", attrs: { "http-equiv": "Content-Security-Policy", content: CONTENT_SECURITY_POLICY } },
  ],
};

export default defineConfig({
  base: "./",
  worker: { format: "es" },
  build: { assetsInlineLimit: 0, rolldownOptions: { input: ["index.html", "player.html"] } },
  plugins: [
    contentSecurityPolicyPlugin,
    VitePWA({
      injectRegister: "script-defer",
      manifest: {
        name: "hordescript workbench",
        short_name: "hordescript",
        description: "Build, tweak and share tabletop horde rules",
        theme_color: "#191715",
        background_color: "#191715",
        icons: [{ src: "icon.svg", sizes: "any", type: "image/svg+xml" }],
      },
      workbox: {
        globPatterns: ["**/*.{html,js,css,svg,xz}"],
        maximumFileSizeToCacheInBytes: 32 * 1024 * 1024,
        clientsClaim: true,
      },
    }),
  ],
});
