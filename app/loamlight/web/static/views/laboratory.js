import { get } from "../api.js";

/** Null until an admin has described it. */
export const getLaboratory = () =>
  get("/v1/laboratory").catch((error) => {
    if (error.causes?.some(({ code }) => code === "no_laboratory")) return null;
    throw error;
  });
