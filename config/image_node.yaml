# Every parameter of image_node, at its default. Copy what you change into a file for params_file:=FILE.
/**:
  ros__parameters:
    # Configure and activate at start. Turn it off under a lifecycle manager.
    autostart: true
    # A shipped model's name, or a model file. Empty for the default.
    model: ""
    # Most frames to work on in a second; 0 for no limit. (0 to 1000 Hz)
    max_rate: 0.0
    # QoS of the inputs; auto matches their publishers. (auto, reliable, best_effort)
    reliability: "auto"
    # Without a usable frame for this long, clear the outputs and say why. (0.1 to 3600 s)
    timeout: 2.0
    # Colour: an Image or CompressedImage topic, or auto.
    color_topic: "rgb/image"
    # A vision_msgs/Detection2DArray topic, whose boxes replace the detector's.
    boxes_topic: ""
    # How long an image waits for its boxes. (0 to 2 s)
    boxes_wait: 0.5
    # how the CRF is solved (mean-field, graph-cut)
    solver: "mean-field"
    # the CRF's terms to use (unary, pairwise, all)
    terms: "all"
    # each cell's neighbours in the contrast term: 4 or 8 (4 to 8)
    neighbours: 4
    # what finds objects when no boxes are given (regions, detr, none)
    detector: "regions"
    # how hidden labels are inferred: in full, by context or polygons alone, or by a baseline (full, context, polygons,
    # most-confident, nearest, graph-cut)
    completion: "full"
    # polygon guesses to return (0 to 200)
    layouts: 5
