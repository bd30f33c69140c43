export default {
  extends: "stylelint-config-standard",
  rules: {
    // It takes any two selectors that end in the same element for rivals, wherever they apply.
    "no-descending-specificity": null,
  },
};
