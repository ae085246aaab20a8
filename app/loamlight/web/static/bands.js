// How each spectral region names its bands and values. Replies hold nm and reflectance in both.

const DARKEST = 1e-4; // as in the absorbance step

const VIS_NIR = {
  unit: "nm",
  noun: "wavelengths",
  axis: { title: "Wavelength (nm)" },
  position: (wavelength) => wavelength,
  recipe: [], // gives the quantity that `value` does
  value: (reflectance) => reflectance,
};

const MID_INFRARED = {
  unit: "cm-1",
  noun: "wavenumbers",
  axis: { title: "Wavenumber (cm⁻¹)", autorange: "reversed" },
  position: (wavelength) => 1e7 / wavelength,
  recipe: [{ step: "absorbance" }],
  value: (reflectance) => -Math.log10(Math.max(reflectance, DARKEST)),
};

/** `owner` is any reply with a `region`. */
export const bandsOf = (owner) => (owner?.region === "mid_infrared" ? MID_INFRARED : VIS_NIR);

/** The reply's `wavelengths`, or those given, as its region's axis shows them. */
export const positions = (owner, wavelengths = owner.wavelengths) => wavelengths.map(bandsOf(owner).position);

export const bandList = (owner, wavelengths) =>
  `${positions(owner, wavelengths).map(Math.round).join(", ")} ${bandsOf(owner).unit}`;

/** A version's parameters, with the ranges of `auto`'s members in its region's unit. */
export function shownParameters(version) {
  const { members } = version.parameters;
  const moved = (member) => {
    const [start, end] = positions(version, [member.start, member.end]).map(Math.round);
    return { ...member, start, end };
  };
  return members ? { ...version.parameters, members: members.map(moved) } : version.parameters;
}

/** A version's recipe. Among wavenumbers, a step in nm has to say so. */
export function shownRecipe(version) {
  const isInNm = (step) => !step.unit && ("start" in step || "spacing" in step);
  return version.recipe.map((step) => (bandsOf(version) !== VIS_NIR && isInNm(step) ? { ...step, unit: "nm" } : step));
}
