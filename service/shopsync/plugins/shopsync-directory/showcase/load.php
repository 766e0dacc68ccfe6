<?php
/** The showcase role: visitors find and read the profiles that shopsync mirrors here. */

namespace Shopsync\Directory;

defined( 'ABSPATH' ) || exit;

require __DIR__ . '/registration.php';
require __DIR__ . '/changes.php';
require __DIR__ . '/directory/choices.php';
require __DIR__ . '/directory/query.php';
require __DIR__ . '/directory/form.php';
require __DIR__ . '/directory/view.php';
require __DIR__ . '/blocks/blocks.php';
require __DIR__ . '/pages/templates.php';
require __DIR__ . '/mirrored/original.php';
require __DIR__ . '/mirrored/open-fields.php';
require __DIR__ . '/mirrored/rights.php';
require __DIR__ . '/mirrored/edit-guard.php';
require __DIR__ . '/mirrored/screens.php';
